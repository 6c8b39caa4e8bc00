"""Maps what the sensors show, looks around from place to place, and drives the shortest way."""

import heapq
import math

from control import Sensors, Twist, Vector3  # type: ignore[import-not-found]

TARGET, RADIUS = "", 1.0
CELL = 0.2
Cell = tuple[int, int]
ROOM = {(i, j) for i in range(2, 59) for j in range(2, 44)}
AROUND = [(i, j, math.hypot(i, j)) for i in range(-3, 4) for j in range(-3, 4)]
MOVES = [move for move in AROUND if 0 < move[2] < 1.5]
TILT, PIXEL = math.radians(15), math.tan(math.radians(30)) / 16


class Pilot:
    def __init__(self) -> None:
        self.solid: set[Cell] = set()
        self.toll: dict[Cell, float] = {}  # for passing near something solid
        self.lookouts: list[Cell] = []
        self.goal: tuple[float, float] | None = None  # in cells
        self.route: list[Cell] = []
        self.to_turn = math.tau
        self.ticks = 0

    def step(self, sensors: Sensors) -> Twist:
        position = sensors.odom.pose.pose.position
        x, y, yaw = position.x / CELL, position.y / CELL, sensors.yaw
        here = round(x), round(y)
        self.ticks += 1
        if self.ticks % 3 == 1:
            self.map(sensors, x, y)
        for seen in sensors.detections:
            if seen.label == TARGET:
                self.route = self.route if self.goal else []
                far, angle = seen.distance / CELL, yaw + seen.bearing
                self.goal = x + far * math.cos(angle), y + far * math.sin(angle)

        if self.goal and math.dist((x, y), self.goal) * CELL < RADIUS - 0.02:
            return Twist()
        if not self.goal and self.to_turn > 0:
            self.to_turn -= 0.15
            return Twist(angular=Vector3(z=1.5))
        if not self.goal and not self.route:
            self.lookouts.append(here)
        if not self.route or self.ticks % 10 == 0:
            self.plan(here)
        while len(self.route) > 1 and math.dist((x, y), self.route[0]) < 2.2:
            self.route.pop(0)
        aim = self.route[0]
        if not self.goal and math.dist((x, y), self.route[-1]) < 2.2:
            self.route, self.to_turn = [], math.tau
        error = math.remainder(math.atan2(aim[1] - y, aim[0] - x) - yaw, math.tau)
        return Twist(Vector3(x=max(0.0, 0.7 - abs(error))), Vector3(z=2.5 * error))

    def map(self, sensors: Sensors, x: float, y: float) -> None:
        points = []
        for ray, far in enumerate(sensors.scan.ranges):
            angle = sensors.scan.angle_min + ray * sensors.scan.angle_increment
            points.append((far * math.cos(angle), far * math.sin(angle)))
        # The lidar passes under table tops, which only the camera sees.
        for row, depths in enumerate(sensors.depth):
            up = (11.5 - row) * PIXEL
            ahead, rise = math.cos(TILT) + up * math.sin(TILT), up * math.cos(TILT) - math.sin(TILT)
            points += [
                (depth * ahead, depth * (15.5 - column) * PIXEL)
                for column, depth in enumerate(depths)
                if depth < 4 and 1.1 + depth * rise > 0.3
            ]
        cos, sin = math.cos(sensors.yaw) / CELL, math.sin(sensors.yaw) / CELL
        cells = {(round(x + a * cos - b * sin), round(y + a * sin + b * cos)) for a, b in points}
        for i, j in cells - self.solid:
            for di, dj, gap in AROUND:
                toll = 200 if gap < 1.5 else 30 if gap < 2.5 else 2 if gap < 3.5 else 0
                self.toll[i + di, j + dj] = max(toll, self.toll.get((i + di, j + dj), 0))
        self.solid |= cells

    def plan(self, here: Cell) -> None:
        """Dijkstra's search: to the target, on to the lookout in hand, or to a new one."""
        costs, came_from, queue = {here: 0.0}, {here: here}, [(0.0, here)]
        while queue:
            cost, cell = heapq.heappop(queue)
            if self.is_end(cell):
                break
            for di, dj, length in MOVES if cost == costs[cell] else ():
                near = cell[0] + di, cell[1] + dj
                total = cost + length + self.toll.get(near, 0)
                if near in ROOM and total < costs.get(near, math.inf):
                    costs[near], came_from[near] = total, cell
                    heapq.heappush(queue, (total, near))
        else:
            cell = max(costs, key=lambda cell: self.novelty(cell) - costs[cell] / 3)
        self.route = [cell]
        while self.route[0] != here:
            self.route.insert(0, came_from[self.route[0]])

    def is_end(self, cell: Cell) -> bool:
        if self.goal:
            return math.dist(cell, self.goal) * CELL < RADIUS - 0.2
        return bool(self.route) and cell == self.route[-1] and not self.toll.get(cell)

    def novelty(self, cell: Cell) -> float:
        nearest = min(math.dist(cell, lookout) for lookout in self.lookouts)
        return min(nearest, 20) - 10 * self.toll.get(cell, 0)


move_robot = Pilot().step
