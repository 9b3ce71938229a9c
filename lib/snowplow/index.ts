export { SnowplowLoader, type SnowplowLoaderProps } from './snowplow-loader';
