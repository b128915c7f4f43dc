"""For each line of input, print the least seconds of CALLS runs of stock int8 MiniLM-L6 on TOKENS tokens."""

import sys
import timeit

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download

tokens, calls = map(int, sys.argv[1:])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
ids = np.array([[101, *range(2000, 2000 + tokens - 2), 102]], dtype=np.int64)
inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
for _ in sys.stdin:
    print(min(timeit.repeat(lambda: session.run(None, inputs), number=1, repeat=calls)), flush=True)
