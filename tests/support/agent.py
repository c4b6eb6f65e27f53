"""A stand-in for an agent's command. Each run takes the next line of its script, which says what to do."""

import json
import os
import subprocess
import sys
import time

script, calls = sys.argv[1], sys.argv[1] + ".calls"
with open(calls, "a+") as file:
    file.write(f"{os.environ['XLEDGER_PHASE']} {os.getpid()}\n")
    file.seek(0)
    number = len(file.readlines())
with open(script) as file:
    step = json.load(file)[number - 1]
print(f"run {number} on {os.environ['XLEDGER_SCOPE']}", flush=True)
if step.get("edit"):
    with open("app.py", "a") as file:
        file.write(f"# {number}\n")
for argv in step.get("meanwhile", ()):
    subprocess.run(argv, check=True)
if "report" in step:
    with open(os.environ["XLEDGER_REPORT"], "w") as file:
        file.write(step["report"] if isinstance(step["report"], str) else json.dumps(step["report"]))
time.sleep(step.get("sleep", 0))
sys.exit(step.get("exit", 0))
