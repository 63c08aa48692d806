import os

# As in the command and the app. An idle thread spins, which would count as CPU time.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
