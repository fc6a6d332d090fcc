"""The bundled stages. Installed as `memstages`, so that the proxy finds this folder outside a checkout too."""
