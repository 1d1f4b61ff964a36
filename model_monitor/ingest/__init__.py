"""The only place that parses: files and tables go in, and typed rows and an account of them come out.

`sources` lists the parts of a log, `survey` reads one part and sorts its rows by period, `log` remembers what each
part holds, and `typed_rows` puts a period's rows in the types of the reference's `schema`.
"""
