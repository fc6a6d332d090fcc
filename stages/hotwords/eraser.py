"""The program that the store runs when an entry is forgotten. Its order comes as JSON on standard input."""

import json
import sys
from pathlib import Path

from hotwords.arrays import REPLY_LABEL
from hotwords.database import ForeignDatabase, HotwordsError
from hotwords.forget import forget_label, forget_words


def main() -> None:
    order = json.load(sys.stdin)
    database = Path(order["database"])
    try:
        if order["all_replies"]:
            forget_label(f"{REPLY_LABEL} *", database)
        forget_words(order["texts"], database)
    except ForeignDatabase:
        pass  # the stages have refused it too, so it holds none of the operator's words
    except HotwordsError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
