cores: all
keep-going: true
rerun-incomplete: true
quiet: [host, reason]
# The default scheduler starts a linear-programming solver for every decision.
scheduler: greedy
