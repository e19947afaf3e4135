"""What lasts from one launch to the next."""

from .draws import Stream
from .races import Memory


class State:
    def __init__(self, program):
        data = program.data
        self.memories = {view.memory: Memory(view.dtype, view.cells(data[view.memory])) for view in program.views}
        self._launches_that_drew = 0

    def next_stream(self):
        self._launches_that_drew += 1
        return Stream.of_launch(self._launches_that_drew)
