"""Every setting, with its unit and its trade. docs/settings.md is generated from their docstrings."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from .policy.credential_scopes import Credential
from .policy.rules import Rule

DAY = 86_400.0
MIB = 1 << 20
GIB = 1 << 30


def seconds(least: float) -> Meta:
    return Meta(ge=least, le=4e9, extra={"unit": "seconds"})


def size(least: int) -> Meta:
    return Meta(ge=least, extra={"unit": "bytes"})


def count(least: int) -> Meta:
    return Meta(ge=least, le=2**31 - 1)


Seconds = Annotated[float, seconds(least=0)]
Count = Annotated[int, count(least=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Port = Annotated[int, Meta(ge=0, le=65_535)]
Secret = Annotated[str, Meta(extra={"secret": True})]  # never shown in a message


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Politeness(Section, frozen=True):
    delay: Seconds = 0.5
    """The least time from the end of a host's response to its next request, before jitter."""
    jitter: bool = True
    """Each wait is 0.5 to 1.5 times the delay."""
    start_delay: Seconds = 1.0
    """Where a host's delay starts, before its latency is known."""
    max_delay: Seconds = 60.0
    """The cap on the adaptive delay. Crawl-delay and Retry-After can exceed it."""
    domain_concurrency: Count = 8
    """Requests in flight to all hosts of one domain, which often share a server."""
    address_concurrency: Count = 16
    """Requests in flight to one server address, from all workers. More suits a CDN, but not shared hosting."""


class Fetch(Section, frozen=True):
    concurrency: Count = 1000
    """Requests in flight in one worker. Each holds a socket and a body."""
    rate: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
    """Requests a second from one worker, to spare a machine. 0 is no cap."""
    tries: Count = 3
    """Attempts at one URL."""
    retry_delay: Seconds = 5.0
    """The wait before a second try. It doubles for each later one."""
    timeout: Annotated[float, seconds(least=0.05)] = 30.0
    """The total time for one response, from DNS to last byte."""
    max_bytes: Annotated[int, size(least=1)] = 10 * MIB
    """The decoded size of one page. A larger one fails."""
    max_redirects: Annotated[int, Meta(ge=0, le=100)] = 20
    """Redirects in one chain."""
    max_lag: Count = 10_000
    """Fetching slows, then pauses, as a running stage falls this many responses behind, to spare the disk."""
    user_agent: str = "tidecrawl/0.1"
    """Sent with each request; add a contact address. The crawler's name in it is sought in robots.txt."""
    accept_language: str = ""
    """The Accept-Language header. Empty sends none."""
    proxy: Secret = ""
    """An HTTP proxy for all fetches, as `http://user:password@host:port`."""
    allow_networks: tuple[str, ...] = ()
    """Non-public ranges that may be fetched, in CIDR form. Also `--allow-network`."""
    nameservers: tuple[str, ...] = ()
    """DNS servers, as `address` or `address:port`. Empty uses the system's."""
    ca_file: str = ""
    """A PEM file of certificate authorities to trust besides the usual ones."""
    insecure_hosts: tuple[str, ...] = ()
    """Hosts fetched without certificate checks and with legacy TLS. `*.example.com` covers subdomains."""


class Dedup(Section, frozen=True):
    ttl: Seconds = 7 * DAY
    """How long a fetched URL counts as seen."""


class Queue(Section, frozen=True):
    """Caps on a host that gets more URLs than politeness lets through. What is cut has an outcome."""

    max_age: Seconds = 0.0
    """A URL that has waited this long is dropped. 0 lets it wait for ever."""
    max_per_host: Annotated[int, count(least=0)] = 0
    """URLs in one host's queue. 0 is no cap."""


class Rules(Section, frozen=True):
    strip_tracking: bool = True
    """Strip advertising parameters, such as `utm_source` and `gclid`."""
    strip_sessions: bool = True
    """Strip session ids, such as `PHPSESSID` and `;jsessionid=`."""
    drop_files: bool = True
    """Drop pages whose file type holds no text, such as `.jpg` and `.zip`."""
    drop_actions: bool = True
    """Drop discovered links that act, such as `?add-to-cart=`, log-out and unsubscribe."""
    learn: bool = True
    """Learn which parameters do not change a page, and strip them."""
    sample: Share = 0.02
    """The share of URLs that keep a learned parameter. More finds a mistake sooner."""


class Breaker(Section, frozen=True):
    enabled: bool = True
    """Pause hosts that mostly fail, and path prefixes that lead nowhere."""
    pause: Annotated[float, seconds(least=0.05)] = 30.0
    """The wait before the first probe. It doubles while probes fail."""
    max_pause: Annotated[float, seconds(least=0.05)] = 6 * 3600.0
    """The longest wait between probes."""
    max_age: Seconds = 7 * DAY
    """A URL that has been held back this long fails if its next try does. 0 is never."""


class Lanes(Section, frozen=True):
    slow_after: Annotated[float, seconds(least=0.01)] = 5.0
    """A response that takes longer counts as slow."""
    slow_share: Annotated[float, Meta(gt=0, le=1)] = 0.2
    """The share of `fetch.concurrency` that slow hosts may hold."""
    slow_timeout: Seconds = 0.0
    """`fetch.timeout` for slow hosts; 0 is the same. A longer one also lengthens a take-over."""


class Extract(Section, frozen=True):
    deadline: Annotated[float, seconds(least=0.001)] = 5.0
    """Parsing time for one page. Past it, the page is given up."""
    workers: Annotated[int, count(least=0)] = 0
    """Parsing processes. 0 is one a core."""
    method: Literal["auto", "trafilatura"] = "auto"
    """What chooses the main text: tidecrawl's own reader (`auto`), or `trafilatura`, at more CPU."""
    markdown: bool = False
    """Also give each page's main text as Markdown."""
    analyses: tuple[str, ...] = ()
    """Your own functions to run on each page, each as `module:function`."""
    folder: str = ""
    """Where your own modules are, beside the working folder. Empty is the config file's."""


class Parse(Section, frozen=True):
    automatic: bool = True
    """Read products on sites that have no parser. Off saves CPU."""
    functions: tuple[str, ...] = ()
    """Fields that your own Python gives, each as `SITE/FIELD=module:function`."""


class Judge(Section, frozen=True):
    dictionary: str = ""
    """A table of categories and their words. Empty is the shipped fashion one."""
    model: str = ""
    """A model from `classify train`, which then decides categories."""
    brands: str = ""
    """A table of wanted brands and their aliases."""
    images: Annotated[int, Meta(ge=0, le=20)] = 6
    """The most pictures of one item to fetch and judge. 0 fetches none."""
    head: str = ""
    """A picture judge from `classify fit`. Empty is the shipped one."""
    vision_folder: str = ""
    """A folder with the vision model's weights, instead of downloading them."""
    unsure: Share = 0.7
    """A verdict less sure than this goes to review."""


class Render(Section, frozen=True):
    mode: Literal["auto", "always", "never"] = "auto"
    """Which pages go to the browser. `auto` sends those that seem to need it. A rule can set it for a place."""
    browser: str = ""
    """Chromium's program. By default it is looked for on the PATH, and then in Playwright's folder."""
    deadline: Annotated[float, seconds(least=0.5)] = 20.0
    """The longest that a page may take, without its waits for the frontier."""
    max_requests: Count = 150
    """The most requests that one page may make. Later ones fail."""
    max_bytes: Annotated[int, size(least=1)] = 50 * MIB
    """The most that one page's requests may bring. Later ones fail."""
    max_memory: Annotated[int, size(least=64 * MIB)] = GIB
    """A page whose process grows past this is given up."""
    cpu: Annotated[float, Meta(gt=0, le=1)] = 0.25
    """The share of this machine's CPU that the browser may use while others want it. More slows the other hosts."""


class Spider(Section, frozen=True):
    graph: Literal["walked", "all", "none"] = "walked"
    """Whose links go to the `links` table: pages of a crawl that follows links, all, or none."""


class Search(Section, frozen=True):
    index: bool = True
    """Index pages for `tidecrawl search`. Off saves CPU and disk."""


class Cache(Section, frozen=True):
    retention: Annotated[float, seconds(least=1)] = 30 * DAY
    """How far back `fetched` can be replayed."""
    max_bytes: Annotated[int, size(least=MIB)] = 50 * GIB
    """The size cap of `fetched`. The oldest responses go first, and fetching pauses before an unread one would."""
    change_threshold: Share = 0.0
    """Recrawls come sooner if more than this share of a page's words and links has changed, or any price."""


class Recrawl(Section, frozen=True):
    interval: Seconds = 0.0
    """Fetch every page again, at first after this long. 0 only those that ask for it."""
    min_interval: Annotated[float, seconds(least=0.1)] = 3600.0
    """The shortest interval, for pages that keep changing."""
    max_interval: Annotated[float, seconds(least=0.1)] = 28 * DAY
    """The longest interval, for pages that never change."""


class Kafka(Section, frozen=True):
    servers: str = ""
    """Brokers, as `host:port`, separated by commas. Empty runs a local one. Also `--kafka`."""
    partitions: Count = 12
    """Partitions of each topic, and so the most workers of one stage. Fixed once the topics exist."""
    manage_topics: bool = True
    """Create and adjust topics. Off, they are only checked; `tidecrawl topics` prints what is needed."""
    replication: Annotated[int, count(least=0)] = 0
    """Copies of each partition. 0 takes the broker's default."""
    retention: Annotated[float, seconds(least=1)] = 14 * DAY
    """How long topics other than `fetched` keep messages."""
    max_message_bytes: Annotated[int, size(least=65_536)] = 16 * MIB
    """The largest message, which bounds a compressed body."""
    session_timeout: Annotated[float, seconds(least=6)] = 15.0
    """A silent worker loses its partitions after this. Shorter recovers sooner, and errs more."""
    protocol: Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"] = "plaintext"
    """How to reach the brokers."""
    sasl_mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    """For the SASL protocols."""
    username: str = ""
    """For the SASL protocols."""
    password: Secret = ""
    """For the SASL protocols."""
    ca_file: str = ""
    """A PEM file of the authorities that sign the brokers' certificates."""
    cert_file: str = ""
    """A PEM client certificate, for brokers that ask for one."""
    key_file: str = ""
    """The PEM key of that certificate."""


class Source(Section, frozen=True):
    """Existing topics to read URLs from, on the same brokers."""

    topics: tuple[str, ...] = ()
    """Their names. With any, the `bridge` stage runs too."""
    url_path: str = "url"
    """Where the URL is in a message, such as `payload.links[*].href`."""
    meta: tuple[str, ...] = ()
    """Fields to carry as `meta`, each a path or `name=path`."""
    start: str = "earliest"
    """Where to begin, the first time: `earliest`, `latest`, or a time such as `2026-01-31T00:00Z`."""
    schema_registry: Secret = ""
    """A schema registry's URL, for Avro. It needs the `avro` extra."""


class Monitor(Section, frozen=True):
    port: Port = 0
    """The first port for `/health` and `/metrics`, one a process. 0 is off."""
    address: str = "127.0.0.1"
    """The address that they listen on."""


class Console(Section, frozen=True):
    address: str = "127.0.0.1"
    """Where the console listens. Any but loopback needs `console.token`."""
    port: Port = 8417
    """Its port. If the default is taken, or with 0, a free one."""
    token: Secret = ""
    """What a visitor must give, of 16 characters or more."""
    names: tuple[str, ...] = ()
    """Host names by which it is reached, beside addresses and `localhost`."""


class Local(Section, frozen=True):
    """The Kafka that tidecrawl runs when `kafka.servers` is empty."""

    port: Port = 0
    """Its port on loopback. 0 picks a free one."""
    heap: Annotated[int, size(least=128 * MIB)] = 512 * MIB
    """Its Java heap."""
    cache_dir: str = ""
    """Where downloads are kept. Empty is `tidecrawl` in the user's cache folder."""
    kafka_home: str = ""
    """An unpacked Apache Kafka 4 release to run, instead of downloading one."""


class ClickHouse(Section, frozen=True):
    url: Secret = ""
    """A server, as `http://host:8123` or with https. Empty is the embedded one. Also `--clickhouse`."""
    username: str = ""
    """Overrides the one in the URL."""
    password: Secret = ""
    """Overrides the one in the URL."""
    ca_file: str = ""
    """A PEM file of the authorities that sign the server's certificate."""
    retention: Seconds = 90 * DAY
    """How long fetches, outcomes and dead letters are kept. 0 is for ever."""
    page_retention: Seconds = 365 * DAY
    """How long a page or item is kept after its last fetch. 0 is for ever."""


class Stats(Section, frozen=True):
    timezone: str = ""
    """For days and hours in reports, such as `Asia/Tokyo`. Empty is this machine's."""
    daily_target: Count = 1_000_000
    """Pages a day that the console's projection is set against."""


class Settings(Section, frozen=True):
    name: str = "crawl"
    """The prefix of topics and groups, and the database's name. Also `--name`."""
    data: str = "crawl-data"
    """The folder for everything that the crawl keeps on this machine. Also `--data`."""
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
    render: Render = field(default_factory=Render)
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
    credential: tuple[Credential, ...] = ()  # the config file's [[credential]] tables
    given: frozenset[str] = frozenset()  # the dotted names that were set explicitly, even to their defaults

    @property
    def folder(self) -> Path:
        return Path(self.data).expanduser().absolute()
