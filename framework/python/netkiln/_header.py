"""netkiln.h, as ctypes sees it. ctypes releases the GIL for each call."""

import ctypes
import os
from typing import Any

library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libnetkiln_python.so"))

POINTER, TEXT, SIZE, INT, I64 = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_int,
                                 ctypes.c_int64)
Warn = ctypes.CFUNCTYPE(None, TEXT, POINTER)

KIND_NUMBER, KIND_DATE, KIND_PROSE, KIND_ARRAY = 0, 1, 4, 5
EACH_ROW, EACH_STEP, EACH_TOKEN = range(3)
TYPES = {"float32": 0, "float64": 1, "uint8": 2, "text": 3, "int64": 4, "date": 5, "time": 6}


class Options(ctypes.Structure):
    _fields_ = [("trust_plugins", INT), ("threads", INT), ("warn", Warn), ("context", POINTER),
                ("stop", ctypes.POINTER(INT)), ("plugins", ctypes.POINTER(TEXT)),
                ("precision", TEXT)]


class Field(ctypes.Structure):
    _fields_ = [("name", TEXT), ("kind", INT), ("rank", SIZE), ("shape", POINTER),
                ("label_count", SIZE), ("labels", ctypes.POINTER(TEXT))]


class About(ctypes.Structure):
    _fields_ = [("is_table", INT), ("id", TEXT), ("lines", INT)]


class Column(ctypes.Structure):
    _fields_ = [("name", TEXT), ("type", INT), ("values", POINTER), ("rank", SIZE),
                ("shape", ctypes.POINTER(I64)), ("stride", I64), ("lengths", POINTER)]


def function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"netkiln_{name}", library))


open_model = function("open", POINTER, TEXT, POINTER)
close = function("close", None, POINTER)
inputs = function("inputs", ctypes.POINTER(Field), POINTER, POINTER)
describe = function("describe", ctypes.POINTER(About), POINTER)
predict_table = function("predict_table", POINTER, POINTER, POINTER, SIZE, I64, POINTER)
predict_file = function("predict_file", POINTER, POINTER, TEXT, POINTER)
table = function("table", ctypes.POINTER(Field), POINTER, POINTER, POINTER)
numbers = function("numbers", ctypes.POINTER(ctypes.c_double), POINTER, SIZE)
classes = function("classes", ctypes.POINTER(I64), POINTER, SIZE)
free = function("free", None, POINTER)
error = function("error", TEXT)
error_is_input = function("error_is_input", INT)
version = function("version", TEXT)
