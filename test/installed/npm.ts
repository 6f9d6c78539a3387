export const INSTALL = 'npm install --no-audit --no-fund --prefer-offline';

// What `npm test` has set would point these installs back at the checkout.
export const env = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(?!config_(registry|cache|userconfig))/.test(name))
    .map((name) => [name, undefined]),
);
