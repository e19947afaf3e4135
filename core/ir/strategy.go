package ir

// Strategy is how the parallel loop of a task uses lanes. The zero value leaves that to the cost model. Strategies differ
// in speed, and in the order of float sums, and in nothing else.
type Strategy struct {
	Way     Way  `json:"way"`
	Lanes   int  `json:"lanes"`    // of the parallel loop, or under Inner 1 for no list and more for all; 0 leaves it open
	OnTrial bool `json:"on_trial"` // it is being timed, and is no verdict yet

	// What timing found. Only explain reads these.
	Rivals int     `json:"rivals"` // how many strategies it was timed against
	Gain   float64 `json:"gain"`   // its speed over that of the model's choice
}

// Way says which loop has the lanes.
type Way string

// The ways.
const (
	Modelled Way = ""
	Outer    Way = "outer"    // the parallel loop
	Inner    Way = "inner"    // the loops inside it, or none
	Refilled Way = "refilled" // the parallel loop, and a lane takes the next iteration when its own ends
)

// Strategy returns that of the task with some number.
func (v Variant) Strategy(task int) Strategy {
	if task < len(v.Strategies) {
		return v.Strategies[task]
	}
	return Strategy{}
}

// Tasks returns the kernel's tasks, in the order of their numbers.
func (k *Kernel) Tasks() (tasks []*Instr) {
	k.Body.Walk(func(in *Instr) {
		if in.Op == Task {
			tasks = append(tasks, in)
		}
	})
	return tasks
}

// Rivals returns, by task, the strategies that are worth timing. The kernel must be in the stage Lanes.
func (k *Kernel) Rivals() [][]Strategy {
	tasks := k.Tasks()
	rivals := make([][]Strategy, len(tasks))
	for number, task := range tasks {
		if loop := task.TaskLoop(); loop != nil {
			rivals[number] = loop.Loop().Rivals
		}
	}
	return rivals
}
