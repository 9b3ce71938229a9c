module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  transform: { '\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  // These ship as ES modules only, which jest cannot require on Node 20.
  transformIgnorePatterns: ['/node_modules/(?!(p-map|pbf|uuid)/)', '<rootDir>/dist/'],
  moduleNameMapper: { '^tailrace$': '<rootDir>/lib', '^tailrace/runtime$': '<rootDir>/lambda' },
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  testTimeout: 120_000,
  maxWorkers: '100%',
};
