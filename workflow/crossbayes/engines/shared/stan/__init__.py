"""CmdStan support for the stan, advi and pathfinder engines."""
