"""Every setting, with its unit and its trade. docs/settings.md is generated from this file."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from .policy.rules import Rule

DAY = 86_400.0
MIB = 1 << 20
GIB = 1 << 30


def seconds(description: str, least: float = 0) -> Meta:
    return Meta(description=description, ge=least, le=4e9, extra={"unit": "seconds"})


def size(description: str, least: int = 1) -> Meta:
    return Meta(description=description, ge=least, extra={"unit": "bytes"})


def count(description: str, least: int = 1) -> Meta:
    return Meta(description=description, ge=least, le=2**31 - 1)


def about(description: str) -> Meta:
    return Meta(description=description)


def secret(description: str) -> Meta:
    return Meta(description=description, extra={"secret": True})


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Politeness(Section, frozen=True):
    delay: Annotated[
        float, seconds("The least time from the end of a host's response to its next request, before jitter.")
    ] = 0.5
    jitter: Annotated[bool, about("Each wait is 0.5 to 1.5 times the delay.")] = True
    start_delay: Annotated[float, seconds("Where a host's delay starts, before its latency is known.")] = 1.0
    max_delay: Annotated[
        float, seconds("The cap on the adaptive delay. Crawl-delay and Retry-After can exceed it.")
    ] = 60.0
    domain_concurrency: Annotated[
        int, count("Requests in flight to all hosts of one domain, which often share a server.")
    ] = 8


class Fetch(Section, frozen=True):
    concurrency: Annotated[
        int, count("Requests in flight in one worker. Each holds a socket and a body.")
    ] = 1000
    rate: Annotated[
        float,
        Meta(ge=0, le=1e9, description="Requests a second from one worker, to spare a machine. 0 is no cap."),
    ] = 0.0
    tries: Annotated[int, count("Attempts at one URL.")] = 3
    retry_delay: Annotated[float, seconds("The wait before a second try. It doubles for each later one.")] = (
        5.0
    )
    timeout: Annotated[float, seconds("The total time for one response, from DNS to last byte.", 0.05)] = 30.0
    max_bytes: Annotated[int, size("The decoded size of one page. A larger one fails.")] = 10 * MIB
    max_redirects: Annotated[int, Meta(ge=0, le=100, description="Redirects in one chain.")] = 20
    max_lag: Annotated[
        int,
        count(
            "Fetching slows, then pauses, as a running stage falls this many responses behind, to spare the disk."
        ),
    ] = 10_000
    user_agent: Annotated[
        str,
        about(
            "Sent with each request; add a contact address. The crawler's name in it is sought in robots.txt."
        ),
    ] = "tidecrawl/0.1"
    accept_language: Annotated[str, about("The Accept-Language header. Empty sends none.")] = ""
    proxy: Annotated[str, secret("An HTTP proxy for all fetches, as `http://user:password@host:port`.")] = ""
    allow_networks: Annotated[
        tuple[str, ...], about("Non-public ranges that may be fetched, in CIDR form. Also `--allow-network`.")
    ] = ()
    nameservers: Annotated[
        tuple[str, ...], about("DNS servers, as `address` or `address:port`. Empty uses the system's.")
    ] = ()
    ca_file: Annotated[
        str, about("A PEM file of certificate authorities to trust besides the usual ones.")
    ] = ""
    insecure_hosts: Annotated[
        tuple[str, ...],
        about(
            "Hosts fetched without certificate checks and with legacy TLS. `*.example.com` covers subdomains."
        ),
    ] = ()


class Dedup(Section, frozen=True):
    ttl: Annotated[float, seconds("How long a fetched URL counts as seen.")] = 7 * DAY


class Queue(Section, frozen=True):
    """Caps on a host that gets more URLs than politeness lets through. What is cut has an outcome."""

    max_age: Annotated[
        float, seconds("A URL that has waited this long is dropped. 0 lets it wait for ever.")
    ] = 0.0
    max_per_host: Annotated[int, count("URLs in one host's queue. 0 is no cap.", 0)] = 0


class Rules(Section, frozen=True):
    strip_tracking: Annotated[
        bool, about("Strip advertising parameters, such as `utm_source` and `gclid`.")
    ] = True
    strip_sessions: Annotated[bool, about("Strip session ids, such as `PHPSESSID` and `;jsessionid=`.")] = (
        True
    )
    drop_files: Annotated[
        bool, about("Drop pages whose file type holds no text, such as `.jpg` and `.zip`.")
    ] = True
    drop_actions: Annotated[
        bool, about("Drop discovered links that act, such as `?add-to-cart=`, log-out and unsubscribe.")
    ] = True
    learn: Annotated[bool, about("Learn which parameters do not change a page, and strip them.")] = True
    sample: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="The share of URLs that keep a learned parameter. More finds a mistake sooner.",
        ),
    ] = 0.02


class Breaker(Section, frozen=True):
    enabled: Annotated[bool, about("Pause hosts that mostly fail, and path prefixes that lead nowhere.")] = (
        True
    )
    pause: Annotated[
        float, seconds("The wait before the first probe. It doubles while probes fail.", 0.05)
    ] = 30.0
    max_pause: Annotated[float, seconds("The longest wait between probes.", 0.05)] = 6 * 3600.0
    max_age: Annotated[
        float, seconds("A URL that has been held back this long fails if its next try does. 0 is never.")
    ] = 7 * DAY


class Lanes(Section, frozen=True):
    slow_after: Annotated[float, seconds("A response that takes longer counts as slow.", 0.01)] = 5.0
    slow_share: Annotated[
        float, Meta(gt=0, le=1, description="The share of `fetch.concurrency` that slow hosts may hold.")
    ] = 0.2
    slow_timeout: Annotated[
        float,
        seconds("`fetch.timeout` for slow hosts; 0 is the same. A longer one also lengthens a take-over."),
    ] = 0.0


class Extract(Section, frozen=True):
    deadline: Annotated[
        float, seconds("Parsing time for one page. Past it, the page is given up.", 0.001)
    ] = 5.0
    workers: Annotated[int, count("Parsing processes. 0 is one a core.", 0)] = 0
    method: Annotated[
        Literal["auto", "trafilatura"],
        about(
            "`auto` reads a page directly where its structure is plain. `trafilatura` never does, at more CPU."
        ),
    ] = "auto"
    markdown: Annotated[bool, about("Also give each page's main text as Markdown.")] = False
    analyses: Annotated[
        tuple[str, ...], about("Your own functions to run on each page, each as `module:function`.")
    ] = ()
    folder: Annotated[
        str, about("Where your own modules are, beside the working folder. Empty is the config file's.")
    ] = ""


class Parse(Section, frozen=True):
    automatic: Annotated[bool, about("Read products on sites that have no parser. Off saves CPU.")] = True
    functions: Annotated[
        tuple[str, ...], about("Fields that your own Python gives, each as `SITE/FIELD=module:function`.")
    ] = ()


class Judge(Section, frozen=True):
    dictionary: Annotated[
        str, about("A table of categories and their words. Empty is the shipped fashion one.")
    ] = ""
    model: Annotated[str, about("A model from `classify train`, which then decides categories.")] = ""
    brands: Annotated[str, about("A table of wanted brands and their aliases.")] = ""
    images: Annotated[
        int,
        Meta(ge=0, le=20, description="The most pictures of one item to fetch and judge. 0 fetches none."),
    ] = 6
    head: Annotated[str, about("A picture judge from `classify fit`. Empty is the shipped one.")] = ""
    vision_folder: Annotated[
        str, about("A folder with the vision model's weights, instead of downloading them.")
    ] = ""
    unsure: Annotated[
        float, Meta(ge=0, le=1, description="A verdict less sure than this goes to review.")
    ] = 0.7


class Spider(Section, frozen=True):
    graph: Annotated[
        Literal["walked", "all", "none"],
        about("Whose links go to the `links` table: pages of a crawl that follows links, all, or none."),
    ] = "walked"


class Search(Section, frozen=True):
    index: Annotated[bool, about("Index pages for `tidecrawl search`. Off saves CPU and disk.")] = True


class Cache(Section, frozen=True):
    retention: Annotated[float, seconds("How far back `fetched` can be replayed.", 1)] = 30 * DAY
    max_bytes: Annotated[
        int,
        size(
            "The size cap of `fetched`. The oldest responses go first, and fetching pauses before an unread one would.",
            MIB,
        ),
    ] = 50 * GIB
    change_threshold: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="Recrawls come sooner if more than this share of a page's words and links has changed, "
            "or any price.",
        ),
    ] = 0.0


class Recrawl(Section, frozen=True):
    interval: Annotated[
        float, seconds("Fetch every page again, at first after this long. 0 only those that ask for it.")
    ] = 0.0
    min_interval: Annotated[float, seconds("The shortest interval, for pages that keep changing.", 0.1)] = (
        3600.0
    )
    max_interval: Annotated[float, seconds("The longest interval, for pages that never change.", 0.1)] = (
        28 * DAY
    )


class Kafka(Section, frozen=True):
    servers: Annotated[
        str, about("Brokers, as `host:port`, separated by commas. Empty runs a local one. Also `--kafka`.")
    ] = ""
    partitions: Annotated[
        int,
        count("Partitions of each topic, and so the most workers of one stage. Fixed once the topics exist."),
    ] = 12
    manage_topics: Annotated[
        bool,
        about(
            "Create and adjust topics. Off, they are only checked; `tidecrawl topics` prints what is needed."
        ),
    ] = True
    replication: Annotated[int, count("Copies of each partition. 0 takes the broker's default.", 0)] = 0
    retention: Annotated[float, seconds("How long topics other than `fetched` keep messages.", 1)] = 14 * DAY
    max_message_bytes: Annotated[
        int, size("The largest message, which bounds a compressed body.", 65_536)
    ] = 16 * MIB
    session_timeout: Annotated[
        float,
        seconds(
            "A silent worker loses its partitions after this. Shorter recovers sooner, and errs more.", 6
        ),
    ] = 15.0
    protocol: Annotated[
        Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"], about("How to reach the brokers.")
    ] = "plaintext"
    sasl_mechanism: Annotated[
        Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"], about("For the SASL protocols.")
    ] = "SCRAM-SHA-512"
    username: Annotated[str, about("For the SASL protocols.")] = ""
    password: Annotated[str, secret("For the SASL protocols.")] = ""
    ca_file: Annotated[str, about("A PEM file of the authorities that sign the brokers' certificates.")] = ""
    cert_file: Annotated[str, about("A PEM client certificate, for brokers that ask for one.")] = ""
    key_file: Annotated[str, about("The PEM key of that certificate.")] = ""


class Source(Section, frozen=True):
    """Existing topics to read URLs from, on the same brokers."""

    topics: Annotated[tuple[str, ...], about("Their names. With any, the `bridge` stage runs too.")] = ()
    url_path: Annotated[str, about("Where the URL is in a message, such as `payload.links[*].href`.")] = "url"
    meta: Annotated[tuple[str, ...], about("Fields to carry as `meta`, each a path or `name=path`.")] = ()
    start: Annotated[
        str,
        about("Where to begin, the first time: `earliest`, `latest`, or a time such as `2026-01-31T00:00Z`."),
    ] = "earliest"
    schema_registry: Annotated[
        str, secret("A schema registry's URL, for Avro. It needs the `avro` extra.")
    ] = ""


class Monitor(Section, frozen=True):
    port: Annotated[
        int,
        Meta(
            ge=0,
            le=65_535,
            description="The first port for `/health` and `/metrics`, one a process. 0 is off.",
        ),
    ] = 0
    address: Annotated[str, about("The address that they listen on.")] = "127.0.0.1"


class Console(Section, frozen=True):
    address: Annotated[str, about("Where the console listens. Any but loopback needs `console.token`.")] = (
        "127.0.0.1"
    )
    port: Annotated[
        int, Meta(ge=0, le=65_535, description="Its port. If the default is taken, or with 0, a free one.")
    ] = 8417
    token: Annotated[str, secret("What a visitor must give, of 16 characters or more.")] = ""
    names: Annotated[
        tuple[str, ...], about("Host names by which it is reached, beside addresses and `localhost`.")
    ] = ()


class Local(Section, frozen=True):
    """The Kafka that tidecrawl runs when `kafka.servers` is empty."""

    port: Annotated[int, Meta(ge=0, le=65_535, description="Its port on loopback. 0 picks a free one.")] = 0
    heap: Annotated[int, size("Its Java heap.", 128 * MIB)] = 512 * MIB
    cache_dir: Annotated[
        str, about("Where downloads are kept. Empty is `tidecrawl` in the user's cache folder.")
    ] = ""
    kafka_home: Annotated[
        str, about("An unpacked Apache Kafka 4 release to run, instead of downloading one.")
    ] = ""


class ClickHouse(Section, frozen=True):
    url: Annotated[
        str,
        secret(
            "A server, as `http://host:8123` or with https. Empty is the embedded one. Also `--clickhouse`."
        ),
    ] = ""
    username: Annotated[str, about("Overrides the one in the URL.")] = ""
    password: Annotated[str, secret("Overrides the one in the URL.")] = ""
    ca_file: Annotated[str, about("A PEM file of the authorities that sign the server's certificate.")] = ""
    retention: Annotated[
        float, seconds("How long fetches, outcomes and dead letters are kept. 0 is for ever.")
    ] = 90 * DAY
    page_retention: Annotated[
        float, seconds("How long a page or item is kept after its last fetch. 0 is for ever.")
    ] = 365 * DAY


class Stats(Section, frozen=True):
    timezone: Annotated[
        str, about("For days and hours in reports, such as `Asia/Tokyo`. Empty is this machine's.")
    ] = ""
    daily_target: Annotated[int, count("Pages a day that the console's projection is set against.")] = (
        1_000_000
    )


class Settings(Section, frozen=True):
    name: Annotated[
        str, about("The prefix of topics and groups, and the database's name. Also `--name`.")
    ] = "crawl"
    data: Annotated[
        str, about("The folder for everything that the crawl keeps on this machine. Also `--data`.")
    ] = "crawl-data"
    politeness: Politeness = field(default_factory=Politeness)
    fetch: Fetch = field(default_factory=Fetch)
    dedup: Dedup = field(default_factory=Dedup)
    queue: Queue = field(default_factory=Queue)
    rules: Rules = field(default_factory=Rules)
    breaker: Breaker = field(default_factory=Breaker)
    lanes: Lanes = field(default_factory=Lanes)
    extract: Extract = field(default_factory=Extract)
    parse: Parse = field(default_factory=Parse)
    judge: Judge = field(default_factory=Judge)
    spider: Spider = field(default_factory=Spider)
    search: Search = field(default_factory=Search)
    cache: Cache = field(default_factory=Cache)
    recrawl: Recrawl = field(default_factory=Recrawl)
    kafka: Kafka = field(default_factory=Kafka)
    source: Source = field(default_factory=Source)
    monitor: Monitor = field(default_factory=Monitor)
    console: Console = field(default_factory=Console)
    local: Local = field(default_factory=Local)
    clickhouse: ClickHouse = field(default_factory=ClickHouse)
    stats: Stats = field(default_factory=Stats)
    rule: tuple[Rule, ...] | None = None  # the config file's [[rule]] tables; None if it does not mention any
    given: frozenset[str] = frozenset()  # the dotted names that were set explicitly, even to their defaults

    @property
    def folder(self) -> Path:
        return Path(self.data).expanduser().absolute()
