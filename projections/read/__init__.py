"""The read tables: the rows that each kind of stream gives, and the queries on them."""
