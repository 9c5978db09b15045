"""Generators of seeded inputs. Each also says what a reader must find in them."""
