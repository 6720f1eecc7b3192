# Says which Julia a launcher starts. The NUL bytes set the answer apart from whatever a wrapper prints.
print("\0", VERSION, "\0", Sys.BINDIR, "\0")
