"""One episode: the robot in MuJoCo, driven by a controller in the sandbox."""
