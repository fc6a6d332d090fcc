"""Asks the 0.5B model what the question is about, and adds its subject and key terms after the question.

@hook before-model
@order 10
@version 2.0.0
"""

import json
import sys

from contextdef.ask import ContextdefError, configured_url, define

question = json.load(sys.stdin)["query"]
try:
    print(json.dumps(define(question, configured_url()).as_results() if question.strip() else {}))
except ContextdefError as error:
    sys.exit(str(error))
