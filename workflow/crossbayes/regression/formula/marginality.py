"""Detection of terms for which R's `model.matrix` and `Design` span different models.

R drops a factor's reference level from a term if the rest of that term is contained in an earlier
term. In `x:z + x:g` it thus omits the slope of the reference level, although `x` is not a term.
"""

from collections.abc import Collection
from itertools import combinations

import pandas as pd

from crossbayes.regression.formula.expression import Values
from crossbayes.regression.formula.parser import Terms
from crossbayes.utils.errors import UserError

MAX_FACTORS = 12  # in one term, whose margins double with each


def check_marginality(terms: Terms, values: Values) -> None:
    """Raise `UserError` if R's columns for `terms` omit a margin of an interaction."""
    factors = {
        index
        for index, expression in enumerate(terms.factors)
        if expression.is_factor or isinstance(values.get(expression.column or ""), pd.Categorical)
    }
    products = [frozenset(product) for product in terms.products]
    # Without an intercept, R keeps every level of the first factor of the first term that has one.
    needs_full_factor = () not in terms.products
    spanned: set[frozenset[int]] = set()
    for index, product in enumerate(products):
        full_factors = {
            factor
            for factor in product & factors
            if not any(product - {factor} <= earlier for earlier in products[:index])
        }
        if needs_full_factor and product & factors:
            full_factors.add(min(product & factors, key=terms.written_order.index))
            needs_full_factor = False
        spanned |= _list_margins(product, full_factors)
    for product in products:
        if omitted := _list_margins(product, product & factors) - spanned:
            margin, term = (
                ":".join(terms.factors[i].text for i in sorted(indices)) or "1"
                for indices in (min(omitted, key=lambda m: (len(m), sorted(m))), product)
            )
            cause = f"The term {term} is ambiguous without {margin}: R would omit a level from it."
            raise UserError(cause, f"Add {margin} to the formula.")


def _list_margins(product: frozenset[int], factors: Collection[int]) -> set[frozenset[int]]:
    """Return `product` without each subset of `factors`."""
    if len(factors) > MAX_FACTORS:
        raise UserError(f"A term crosses over {MAX_FACTORS} factors.", "Remove some.")
    sizes = range(len(factors) + 1)
    return {product - set(subset) for size in sizes for subset in combinations(factors, size)}
