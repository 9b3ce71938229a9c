module.exports = () => globalThis.emulators.kill();
