# Where the robot is in the task, judged from the frames so far.
# Unless the state is TRACKING or DONE, `phase` is empty and `progress` is NaN.

uint8 WAITING=0   # no frames yet, none for a while, or disabled
uint8 TRACKING=1
uint8 LOST=2      # the view is not this task
uint8 DONE=3

std_msgs/Header header         # the image's own; while WAITING, the node's time
uint8 state
string phase
int32 step                     # index of `phase` in `phase_names`, or -1
string[] phase_names           # the task's steps in order; a name can come twice
float32[] phase_probabilities  # one for each step, or empty
float32 progress               # 0 to 1 through the task
float32 phase_progress         # 0 to 1 through the phase
float32 confidence             # the probability that `phase` is right
float32 seconds_left           # at the pace of the robot's training runs
string demonstration           # the demonstration that looks most like this moment
float32 demonstration_time     # seconds into it
int32 repetition               # which turn of a loop this is, from 0
string fault                   # empty, or deviation, skipped, abandoned or stalled
float32[] fault_region         # of a deviation: x1, y1, x2, y2 as parts of the frame; or empty
