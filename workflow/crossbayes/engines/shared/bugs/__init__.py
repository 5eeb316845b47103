"""The BUGS language, which JAGS and NIMBLE share: parsing, validation, starts and sampling."""
