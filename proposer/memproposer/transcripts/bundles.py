"""Picks the conversations from among the files of an account's export, whether it is zipped or not.

The other files hold account details, and attachments that the operator did not write.
"""

import re
from collections.abc import Collection
from pathlib import PurePath

_CHATS = re.compile(r"conversations(?:-\d+)?\.json|conversations[-_].*\.zip|prod-grok-backend\.json")
_MEMORIES = re.compile(r"memories(?:-\d+)?\.(?:json|zip)")
# Without one of these beside it, a conversations.json may lie among the operator's own transcripts.
_SIGNS_OF_AN_EXPORT = re.compile(
    r"(?:users?|user_settings|projects|message_feedback|export_manifest|manifest-.*|prod-grok-backend)\.json"
    r"|chat\.html|projects-\d+\.zip|conversations__.*\.zip|file[-_].*"
)
_TAKEOUT_ACTIVITY = re.compile(r"(?!.*-[0-9a-f]{4,}\.).*\.(?:json|html)")  # An attachment's name ends in a tag.


def holds_chats(path: PurePath) -> bool:
    name = path.name.lower()
    return bool(_CHATS.fullmatch(name) or (_is_of_gemini(path) and _TAKEOUT_ACTIVITY.fullmatch(name)))


def holds_memories(path: PurePath) -> bool:
    return bool(_MEMORIES.fullmatch(path.name.lower()) or path.match("memories/*.json"))


def export_folders(paths: Collection[PurePath]) -> set[PurePath]:
    """Return the folders that hold an unzipped export."""
    with_signs = {path.parent for path in paths if _SIGNS_OF_AN_EXPORT.fullmatch(path.name.lower())}
    folders = set()
    for path in filter(holds_chats, paths):
        if _is_of_gemini(path):
            folders.add(next((folder for folder in path.parents if folder.name == "Takeout"), path.parent))
        elif path.parent in with_signs:
            folders.add(path.parent)
    return folders


def _is_of_gemini(path: PurePath) -> bool:
    """Takeout translates the names of its files, but not the product's."""
    return "Gemini" in path.parent.name and ("Takeout" in path.parts or path.parent.name == "Gemini Apps")
