import os

# Every core already has a worker, so the spare threads of NumPy's BLAS would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
