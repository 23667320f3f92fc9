"""HDF5 files of streams and models."""
