//! The activities that use one resource.

use smallvec::SmallVec;

#[derive(Debug, Clone, Copy)]
pub(super) struct User {
    pub activity: u32,
    pub weight: f64,
}

/// A user keeps its place while others come and go, so that leaving touches no other activity.
#[derive(Default)]
pub(super) struct Users {
    /// A vacant place has no weight, and holds the next vacant one in place of an activity.
    places: SmallVec<[User; 2]>,
    first_vacant: u32,
    count: u32,
}

impl Users {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.count as usize
    }

    #[inline]
    pub(super) fn at(&self, place: u32) -> User {
        self.places[place as usize]
    }

    #[inline]
    pub(super) fn prefetch(&self, place: u32) {
        self.places.get(place as usize).into_iter().for_each(crate::prefetch);
    }

    /// Each with its place.
    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (User, u32)> {
        self.places.iter().copied().zip(0..).filter(|(user, _)| user.weight > 0.0)
    }

    #[inline]
    pub(super) fn add(&mut self, user: User) -> u32 {
        self.count += 1;
        if self.len() > self.places.len() {
            self.places.push(user);
            return self.count - 1;
        }
        let place = self.first_vacant;
        self.first_vacant = std::mem::replace(&mut self.places[place as usize], user).activity;
        place
    }

    #[inline]
    pub(super) fn remove(&mut self, place: u32) {
        self.count -= 1;
        if self.count == 0 {
            self.places.clear();
        } else {
            self.places[place as usize] =
                User { activity: std::mem::replace(&mut self.first_vacant, place), weight: 0.0 };
        }
    }
}
