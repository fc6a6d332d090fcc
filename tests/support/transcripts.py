"""For tests of the transcript readers."""


def said(conversation):
    return [turn.text for turn in conversation.own_turns]
