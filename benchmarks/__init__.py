import os

# As in the command and the app. An idle thread spins, which would count as CPU time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
