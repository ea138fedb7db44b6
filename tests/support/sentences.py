"""A sentence in each of a few languages."""

EN = "The tide comes in twice a day, and the boats of the harbour leave only when the water is high enough."
JA = "潮の満ち引きは一日に二回あり、港の漁師はその時刻を見てから船を出します。"
DE = (
    "Die Flut kommt zweimal am Tag, und die Boote verlassen den Hafen erst, wenn das Wasser hoch genug steht."
)
ZH = "潮水每天涨落两次，港口的渔民看好时间以后才出海，这是他们多年的习惯。"
