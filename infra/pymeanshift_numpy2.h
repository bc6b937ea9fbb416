// pymeanshift 0.2.2 uses NumPy 1's names and pointer types. `make reference` has the compiler read
// this first, so that its source builds unchanged against NumPy 2.
#include <Python.h>
#include <numpy/arrayobject.h>

#define NPY_IN_ARRAY NPY_ARRAY_IN_ARRAY
#define PyArray_INT NPY_INT
#define PyArray_UBYTE NPY_UBYTE
#define PyArray_DATA(array) PyArray_DATA((PyArrayObject *)(array))
#define PyArray_DIM(array, axis) PyArray_DIM((PyArrayObject *)(array), axis)
#define PyArray_NDIM(array) PyArray_NDIM((PyArrayObject *)(array))
