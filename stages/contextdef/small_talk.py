"""Tells the messages that have no subject, on which a call to the model would be wasted."""

import re

_LONGEST = 100  # characters
_WORDS = """
    thanks thank thx ty cheers ta please sorry hi hello hey bye goodbye morning afternoon evening night see later
    ok okay k yes yeah yep no nope sure right alright fine good great nice cool perfect lovely brilliant awesome wow
    excellent helpful helps helped help works worked got understood makes sense lol haha hmm oh ah welcome appreciate
    continue go on more again why how really very much so lot many all now then well just
    i me you it that this a an the is was are s m and for
    danke vielen dank hallo ja nein gracias muchas hola sí vale merci beaucoup bonjour oui non grazie ciao obrigado
    спасибо привет да нет 谢谢 你好 好的 ありがとう ありがとうございます こんにちは はい 감사합니다 고마워 안녕하세요 네
"""
_SMALL_TALK = frozenset(_WORDS.split())


def is_small_talk(message: str) -> bool:
    """Whether the message is only thanks, a greeting, "go on" or the like. An empty one counts too."""
    message = message.strip()
    return len(message) <= _LONGEST and _SMALL_TALK.issuperset(re.findall(r"\w+", message.casefold()))
