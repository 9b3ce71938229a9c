export * from './consumer';
export * from './format';
export * from './producer';
export * from './reader';
export * from './sources';
export * from './steps';
