"""Crawls a site two links deep, and looks at it with pandas. Each `# %%` begins a notebook's cell.

python examples/analysis.py https://example.com/
"""

# %% In a notebook, write the URL here.
import sys

import tidecrawl

site = sys.argv[1]
crawl = tidecrawl.Crawl()  # ./crawl-data

# %% Pages come as they are stored. Those that an earlier run fetched come from the cache.
job = crawl.submit(site, depth=2, max_pages=200, trusted=True)  # your own site may have a private address
for page in job.pages():
    print(page.url, page.title)

# %% How much text is there at each depth?
pages = crawl.sql(
    """SELECT url, title, depth, lengthUTF8(text) AS characters FROM pages
       WHERE NOT gone AND url IN (SELECT url FROM job_urls WHERE job = {job:String})""",
    {"job": job.name},
)
print(pages.groupby("depth")["characters"].agg(["count", "median", "max"]))

# %% Which pages share a title?
print(pages[pages.duplicated("title", keep=False)].sort_values("title")[["title", "url"]])

# %% Which links are broken?
broken = "SELECT url, reason FROM job_urls WHERE job = {job:String} AND result = 'failed' ORDER BY url"
print(crawl.sql(broken, {"job": job.name}).to_string(index=False))

# %% Stop the stages and Kafka. `crawl.sql` works without them.
crawl.close()
