"""Coral grows by Gray and Scott's reaction and diffusion. Sow more with the mouse; the sliders change the species."""

import taichi_go as ti
import taichi_go.math as tm

ti.init()

N = 256
DIFFUSION = tm.vec2(0.2, 0.1)

state, next_state = (ti.Vector.field(2, float, (N, N)) for _ in range(2))  # Food, and the coral that eats it.


@ti.kernel
def sow(x: float, y: float) -> None:
    for i, j in state:
        if (tm.vec2(i, j) - tm.vec2(x, y) * N).norm() < 4 + 3 * ti.random():
            state[i, j] = (0.5, 0.3)


@ti.kernel
def react(old: ti.Template, new: ti.Template, feed: float, kill: float) -> None:
    for i, j in ti.ndrange((1, N - 1), (1, N - 1)):
        spread = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1] - 4 * old[i, j]
        food, coral = old[i, j]
        eaten = food * coral * coral
        new[i, j] = old[i, j] + DIFFUSION * spread + tm.vec2(feed * (1 - food) - eaten, eaten - (feed + kill) * coral)


state.fill((1, 0))
next_state.fill((1, 0))
for seed in [(0.3, 0.3), (0.7, 0.45), (0.4, 0.7)]:
    sow(*seed)

gui = ti.GUI("Coral", 512)
feed, kill = gui.slider("Feed", 0.02, 0.07, step=0.0005), gui.slider("Kill", 0.055, 0.066, step=0.0001)
feed.value, kill.value = 0.0545, 0.062
while gui.running and not gui.get_event(gui.ESCAPE):
    if gui.is_pressed(gui.LMB):
        sow(*gui.get_cursor_pos())
    for _ in range(20):
        react(state, next_state, feed.value, kill.value)
        react(next_state, state, feed.value, kill.value)
    gui.contour(state.to_numpy()[..., 1], normalize=True)
    gui.show()
