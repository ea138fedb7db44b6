"""Every command, with its line of help, so that `tidecrawl --help` can list them without importing them."""

# By panel and name: where it is in `commands/`, as MODULE:NAME, and its help.
PANELS = {
    "Crawl": {
        "crawl": (
            "crawl:crawl",
            "Submit URLs and run every stage until nothing is due. With no URL, resume, or read source.topics.",
        ),
        "submit": ("crawl:submit", "Produce URLs to the `urls` topic, for a crawl that runs now or later."),
        "run": ("crawl:run", "Run stages until stopped. The same command on more machines makes a cluster."),
        "demo": (
            "demo:demo",
            "Crawl a simulated web on this machine, until Ctrl-C. Its data is kept only if you give --data.",
        ),
        "import": (
            "import_warc:import_warc",
            "Read the responses in WARC files as if they had been fetched. It makes no request.",
        ),
    },
    "Look": {
        "status": (
            "status:status",
            "Show how far each stage is behind, what waits in the frontier, and what is on disk.",
        ),
        "stats": (
            "stats:stats",
            "Show totals for a day and an hour, and the median, mean, maximum and minimum per minute.",
        ),
        "why": (
            "why:why",
            "Tell what happened to a URL, through its redirects, up to its page or the reason there is none.",
        ),
        "search": ("search:search", "Search the pages' text, best first."),
        "cached": (
            "cached:cached",
            "Print the stored copy of a URL, or of where it redirects. It makes no request.",
        ),
        "sql": (
            "sql:sql",
            "Run a query on the crawl's tables: pages, fetches, outcomes, stats_per_minute, dead.",
        ),
        "export": (
            "export:export",
            "Write the newest version of each page or item as JSON lines, CSV or Parquet, "
            "or the cached responses as WARC.",
        ),
    },
    "Operate": {
        "replay": (
            "replay:replay",
            "Do a stage's work again from the topics, with today's code and settings. It fetches nothing.",
        ),
        "advise": (
            "advise:advise",
            "Show each site's cost against its yield, and the rules that would save the most requests.",
        ),
        "dead": ("resend:dead", "List the messages that a stage could not use, or send them again."),
        "failed": ("resend:failed", "List the URLs whose latest outcome is a failure, or submit them again."),
        "wake": (
            "wake:wake",
            "End a host's wait after Retry-After, the breaker or an unreadable robots.txt. Rules still hold.",
        ),
        "allowed": (
            "allowed:allowed",
            "List or revoke the URLs typed to `crawl`, whose walks may reach a non-public address.",
        ),
        "topics": (
            "topics:topics",
            "Print the topics and ACLs that the crawl needs, as commands for a Kafka administrator.",
        ),
        "parser": ("parser:parser", "Learn, try, publish and export site parsers."),
        "rules": ("rules:rules", "List, add, import and remove rules, and review learned parameters."),
    },
    "Try without services": {
        "urls": (
            "urls:urls",
            "Show what the gate would make of each URL in a file. Nothing is fetched or stored.",
        ),
        "extract": (
            "extract:extract",
            "Read title, text and metadata from saved pages: a JSON line for each file.",
        ),
        "classify": ("classify:classify", "Judge categories and pictures, and train both judges."),
    },
}
