import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from masktrail.arrays import ids_in, values_in


@given(
    arrays.arrays(
        st.sampled_from([np.uint8, np.uint16]), arrays.array_shapes(min_dims=2, max_dims=2)
    )
)
def test_the_values_of_a_mask_are_its_unique_ones(labels):
    assert values_in(labels) == np.unique(labels).tolist()
    assert set(ids_in(labels)) == set(values_in(labels)) - {0, np.iinfo(labels.dtype).max}
