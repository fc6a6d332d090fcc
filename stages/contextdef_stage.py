"""Asks the 0.5B model what the question is about, and adds its subject and key terms after the question.

@hook before-model
@order 10
@version 2.0.0
"""

import json
import sys

from contextdef.ask import ContextdefError, configured_url, define
from contextdef.small_talk import is_small_talk

question = json.load(sys.stdin)["query"]
results = {}
if not is_small_talk(question):
    try:
        results = define(question, configured_url()).as_results()
    except ContextdefError as error:
        sys.exit(str(error))
print(json.dumps(results))
