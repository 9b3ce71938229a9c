export type { FileCompression, LoaderPurpose } from '../../lambda/loader/config';
export { Loader } from './loader';
export type { LoaderBufferProps, LoaderMonitoringProps, LoaderProps } from './props';
