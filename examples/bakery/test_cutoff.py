import sys
from datetime import time

from cutoff import days_until_pickup

if days_until_pickup(time(20, 1)) != 2:
    sys.exit("An order at 20:01 is still offered tomorrow.")
