"""One module a table. Each has two functions:

request(harness)   asks for the builds and times that the table needs
render(harness)    measures, once everything is built, and returns Markdown
"""
