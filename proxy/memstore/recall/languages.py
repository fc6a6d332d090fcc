"""What recall knows of languages other than English, in which it goes by words alone."""

import re
import unicodedata
from collections.abc import Container
from itertools import pairwise

from memcommon.text import normalize
from memstore.recall import english

_HAN = "\u3400-\u9fff\uf900-\ufaff"
_HIRAGANA = "\u3040-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
_THAI = "\u0e01-\u0e4e"
# These scripts put no space between words. Korean does, but joins its particles on.
_UNSPACED = f"{_HAN}{_HIRAGANA}{_KATAKANA}{_HANGUL}{_THAI}"
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_RUN = re.compile(f"[{_HAN}]+|[{_HIRAGANA}]+|[{_KATAKANA}]+|[{_HANGUL}]+|[{_THAI}]+|[^{_UNSPACED} ]+")
_NOT_LATIN = re.compile(r"[^\0-\u024f\u1e00-\u1eff]")

# German, Spanish, French, Italian, Portuguese, Dutch, Polish, Russian and Korean, in that order.
_ONESELF = english.word_set(
    """ich mich mir mein meine meinen meinem meiner meines wir uns unser unsere unseren
    yo mi mis mí soy estoy tengo nuestro nuestra je j moi mon ma mes nous notre io mio mia miei sono ho
    eu meu minha meus minhas ik mijn wij ons mój moja moje mnie
    я меня мне мой моя мою моё мое мои моего моей моём моем мы нас наш наша
    나 나는 난 나의 내 내가 저 저는 제 제가 우리 우리는"""
)
_FILLERS = _ONESELF | english.word_set(
    """der die das den dem des ein eine einen einem einer und oder ist sind bin habe hat haben wie wo wer wann warum
    welche welcher welches welchen nicht mit von zu im für auf bei aus es du sie was in an am
    el la los las un una unos del al y o que qué cuál cuáles cómo dónde cuándo quién cuánto cuántos por para con sin
    de en se su sus lo está son tiene me a no le les une et est suis ai quel quelle où comment quand qui pour avec dans
    sur pas ne ce qu l d il gli uno di che è qual quale dove come cosa per non e da os um uma não onde como em do na
    het een van wat waar hoe niet voor gdzie jak jaki jaka jest się czy kto kiedy
    и в во на с со у к по о из за от для не а это что как где кто когда почему
    какой какая какое какие каком сколько чему ли есть
    무엇 무엇인가요 뭐 뭐야 뭐예요 어디 어디야 어떻게 어떤 언제 누구 왜 몇 무슨"""
)
_ALSO_ENGLISH = english.word_set(
    "a am an come con d den die do hat hoe ho i in io j l la ma me mia mon no o per sin son soy sur van was wat y e"
)
_ONESELF_UNSPACED = re.compile("[我私僕俺咱]|わたし|うちの|自分|ฉัน|ผม")
_FILLER_LETTERS = frozenset("我私僕俺咱你他她们的了是在有和吗呢吧啊么什哪里谁怎样如何几多少这那个一不也都很对把给请下")
_CONTINUES = re.compile(r"\W*(?:(?:und|y|et|e|а|и|그럼|그리고)\b|那|じゃあ|では|それで)", re.I)


def is_foreign(text: str, known_words: Container[str] | None = None) -> bool:
    """Whether the text is not in English. Given the words that the model knows, it can tell unlisted languages too."""
    words = _words(text)
    plain_words = [word for word in words if word not in _ALSO_ENGLISH]
    english_signs = sum(word in english.FILLERS for word in plain_words) + text.split().count("I")
    foreign_signs = sum(word in _FILLERS or _NOT_LATIN.search(word) is not None for word in plain_words)
    if english_signs or foreign_signs or known_words is None:
        return foreign_signs > english_signs
    spelled = [word for word in words if word.isalpha()]
    return len(spelled) > 1 and 3 * sum(word in known_words for word in spelled) <= len(spelled)


def key_words(text: str) -> list[str]:
    """The words of a foreign text that carry its topic, each once. An unspaced script gives pairs of letters."""
    found = [piece for word in _words(text) if word not in _FILLERS for piece in _pieces(word)]
    return list(dict.fromkeys(found))


def speaks_of_oneself(text: str) -> bool:
    return not _ONESELF.isdisjoint(_words(text)) or _ONESELF_UNSPACED.search(text) is not None


def is_follow_up(question: str) -> bool:
    return _CONTINUES.match(question) is not None and len(key_words(question)) <= 3


def is_unspaced(word: str) -> bool:
    return _UNSPACED_LETTER.match(word) is not None


def spaced(text: str) -> str:
    """The text with each letter of an unspaced script as a word, so that an index of words can find any run of them."""
    return text if text.isascii() else _UNSPACED_LETTER.sub(r" \g<0> ", normalize(text, "NFKC"))


def _words(text: str) -> list[str]:
    """The words in lower case. Unlike `\\w`, this keeps the vowel signs of Indian scripts within them."""
    if text.isascii():
        return english.WORD.findall(text.lower())
    letters = (char if unicodedata.category(char)[0] in "LMN" else " " for char in normalize(text, "NFKC").lower())
    return _RUN.findall("".join(letters))


def _pieces(word: str) -> list[str]:
    if not is_unspaced(word):
        return [word]
    pairs = [first + second for first, second in pairwise(word)]
    if re.match(f"[{_HAN}]", word):
        letters = [letter for letter in word if letter not in _FILLER_LETTERS]
        return letters + [pair for pair in pairs if _FILLER_LETTERS.isdisjoint(pair)]
    if re.match(f"[{_HIRAGANA}]", word):
        return []  # mostly particles and endings
    if re.match(f"[{_KATAKANA}]", word):
        return [word]
    if re.match(f"[{_HANGUL}]", word):
        return [_korean_stem(word)]
    return pairs


def _korean_stem(word: str) -> str:
    """The first two syllables, or the first alone where a particle or an ending follows it."""
    return word[0] if word[1:2] in "은는이가을를에의도고요아어" else word[:2]
