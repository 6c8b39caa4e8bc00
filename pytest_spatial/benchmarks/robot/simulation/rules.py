"""When an episode ends, and what counts as near. The paper leaves these to human observers."""

TIME_LIMIT = 120  # s of simulated time
SEARCH_LIMIT = 240  # in the hard form
REST = 3  # s of zero commands that make a stop
PATIENCE = 10  # s for the robot to start moving
ZERO_LINEAR, ZERO_ANGULAR = 0.01, 0.02  # a proportional controller never reaches zero itself

TOLERANCE = 0.1  # m beyond the radius that still count as inside it
NEAR = 1.0  # m beyond the radius that earn half
