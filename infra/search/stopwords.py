"""English function words. They are indexed, and a query is ranked by them only if it has nothing else."""

_WORDS = """
a an the this that these those some any each every either neither both all such other another
i me my we our you your he him his she her it its they them their there here
anyone anybody anything someone somebody something
what which who whom whose when where why how whether
am is are was were be been being do does did done have has had having
can could may might must shall should will would
about above across after against along among around at before below between by during for from in into of on onto
over through to toward towards under upon via with within without
and or but nor not no if then than as so because while although though also very just only too s t
"""

STOPWORDS = frozenset(_WORDS.split())
