"""A benchmark as rows and a reward, for reinforcement learning."""
