const BROWSERS = ['Firefox', 'Chrome', 'Safari'];
const COUNTRIES = ['DE', 'JP', 'BR', 'US'];
const SEARCHES = ['tide tables', 'Straße', '東京の天気', 'surf 🏄‍♀️ report', 'café ☕'];

const click = (n, changes) =>
  JSON.stringify({
    id: n,
    url: `https://shop.example/items/${(n * 37) % 101}`,
    browser: BROWSERS[n % BROWSERS.length],
    user: { id: `user-${n % 20}`, country: COUNTRIES[n % COUNTRIES.length] },
    search: SEARCHES[n % SEARCHES.length],
    ...changes,
  });

/** A thousand made-up clicks, one to a line. One is 3 MB, and one has no URL. */
module.exports = Array.from({ length: 1000 }, (_, n) => {
  if (n === 300) return click(n, { screenshot: 'pixel'.repeat(600_000) });
  if (n === 600) return click(n, { url: '' });
  return click(n);
});
