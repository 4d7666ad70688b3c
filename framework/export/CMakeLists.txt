# Only the messages: the rest of ONNX would add to the start-up of every command.
netkiln_module(export ONNX::onnx_proto nlohmann_json::nlohmann_json)
