"""The program that the store runs when an entry is forgotten. Its order comes as JSON on standard input."""

import json
import sys
from pathlib import Path

from hotwords.database import ForeignDatabase, HotwordsError
from hotwords.forget import forget_all, forget_words


def main() -> None:
    order = json.load(sys.stdin)
    database = Path(order["database"])
    try:
        if order["everything"]:
            forget_all(database)
        else:
            forget_words(order["texts"], database)
    except ForeignDatabase:
        pass  # the stages have refused it too, so it holds none of the operator's words
    except HotwordsError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
