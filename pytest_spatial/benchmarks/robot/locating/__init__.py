"""The benchmark `locate`: EVINCE-LoC, the paper's Algorithm 1."""
