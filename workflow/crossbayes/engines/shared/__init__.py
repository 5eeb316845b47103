"""The contract that engines meet, and the code that several of them use."""
