// Loads one of dist's ES modules. Where Node lets `require` do that, each thread starts a few milliseconds sooner.
module.exports = async (name) =>
  process.features.require_module ? require(`../dist/${name}.js`) : import(`../dist/${name}.js`);
