"""Usage: schema_check.py SCHEMA FILE...  Prints 'valid' or 'invalid' and the name of each file."""
import json
import sys
from pathlib import Path

import jsonschema
import yaml

schema = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for name in sys.argv[2:]:
    document = yaml.safe_load(Path(name).read_text(encoding="utf-8"))
    print("valid" if validator.is_valid(document) else "invalid", name)
